-- What the user decides about the project's rules: a case to approve, a row to settle, a draft that is kept now.
local Diff = require('regreen.diff')
local server = require('regreen.server')
local windows = require('regreen.windows')

local M = {}

--- Waits, in the request's coroutine, until the user has decided or closed the diff.
---@param review { name: string, notes: string[], before: string, after: string }
---@return { approved: boolean }
function M.review(review)
  local waiting, approved = coroutine.running(), false
  windows.in_normal_mode(function()
    local diff
    local function decide(is_approved)
      return function()
        approved = is_approved
        diff:close()
      end
    end
    diff = Diff.open({ { name = '.regreen/sketch.md', before = review.before, after = review.after } }, { ga = decide(true), q = decide(false) })
    local about = { { 'Every later patch must pass this case. The diff shows what it adds to the rules.' } }
    for _, note in ipairs(review.notes) do
      table.insert(about, { note, 'DiagnosticWarn' })
    end
    table.insert(about, { 'ga Approve   q Not now', 'Comment' })
    diff:label({ 'A case to approve', 'DiagnosticInfo' }, review.name, '', about)
    vim.api.nvim_create_autocmd('BufWipeout', {
      buffer = diff.buffers[2],
      callback = vim.schedule_wrap(function()
        diff:close()
        coroutine.resume(waiting)
      end),
    })
  end)
  coroutine.yield()
  return { approved = approved }
end

--- The server writes a case as it approves it.
function M.reload()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local file = vim.api.nvim_buf_get_name(buffer)
    local is_a_rule = file:find('/.regreen/', 1, true) and vim.api.nvim_buf_is_loaded(buffer) and vim.fn.filereadable(file) == 1
    if is_a_rule and not vim.bo[buffer].modified and not vim.deep_equal(vim.fn.readfile(file), vim.fn.getbufline(buffer, 1, '$')) then
      vim.api.nvim_buf_call(buffer, function()
        vim.cmd('silent edit')
      end)
    end
  end
end

--- Its text is in the approved file. A draft that was typed in since stays open.
---@param moved { uri: string, text: string }
function M.close_the_draft(moved)
  local buffer = vim.fn.bufadd(vim.uri_to_fname(moved.uri))
  local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n')
  if not vim.api.nvim_buf_is_loaded(buffer) or vim.trim(text) == vim.trim(moved.text) then
    vim.api.nvim_buf_delete(buffer, { force = true })
  end
end

--- Enter accepts the result that the row has, and any other corrects it.
---@param client vim.lsp.Client
---@param place { uri: string, position: lsp.Position }
function M.settle_a_row(client, place)
  server.run(client, 'regreen.rows', place, function(rows)
    if #rows == 0 then
      return server.warn('The spec has no generated row that is still open.')
    end
    vim.ui.select(rows, {
      prompt = 'Accept or correct a row',
      format_item = function(row)
        return (row.changes and 'changes  ' or 'stays    ') .. row.row
      end,
    }, function(row)
      if row then
        vim.ui.input({ prompt = row.call .. ' should give: ', default = row.expected }, function(result)
          if result then
            server.run(client, 'regreen.settleRow', vim.tbl_extend('force', row, { result = result }))
          end
        end)
      end
    end)
  end)
end

return M
