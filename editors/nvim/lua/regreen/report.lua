-- What a job tells on its way: its stage, the suspects, the spec, and the verdict on the working tree.
local state = require('regreen.state')
local windows = require('regreen.windows')

local M = {}

local MOST_SUSPECTS = 20

--- The user's own list stays, one `:colder` away.
---@param title string
---@param items table[]
local function list(title, items)
  vim.fn.setqflist({}, vim.fn.getqflist({ title = 0 }).title == title and 'r' or ' ', { title = title, items = items })
end

---@param root string
---@param suspects { file: string, line: integer, score: number, code: string, reasons: string[] }[]
local function list_the_suspects(root, suspects)
  list('regreen: suspects', vim.tbl_map(function(suspect)
    local text = ('%.2f  %s  (%s)'):format(suspect.score, vim.trim(suspect.code), table.concat(suspect.reasons, '; '))
    return { filename = vim.fs.joinpath(root, suspect.file), lnum = suspect.line, text = text }
  end, vim.list_slice(suspects, 1, MOST_SUSPECTS)))
end

---@param open fun()
local function beside(open)
  windows.in_normal_mode(function()
    local window = vim.api.nvim_get_current_win()
    open()
    vim.api.nvim_set_current_win(window)
  end)
end

---@param told regreen.Told
---@param client integer
function M.hear(told, client)
  local root, report = vim.uri_to_fname(told.root), told.report
  told.client = client
  local last = state.keep(told)
  M.is_provisional = told.stage == 'provisional'
  if #report.suspects > 0 and not (last and vim.deep_equal(last.report.suspects, report.suspects)) then
    list_the_suspects(root, report.suspects)
  end
  require('regreen.preview').follow()
  require('regreen.rules').reload()
  if told.stage == 'specified' and type(report.spec) == 'table' and type(report.spec.file) == 'string' then
    local file = vim.startswith(report.spec.file, '/') and report.spec.file or vim.fs.joinpath(root, report.spec.file)
    beside(function()
      if vim.fn.bufwinid(vim.fn.bufadd(file)) == -1 then
        vim.cmd('belowright sbuffer ' .. vim.fn.bufadd(file))
      end
      vim.cmd('checktime ' .. vim.fn.bufadd(file))
    end)
  elseif told.stage == 'concluded' and told.isBusy and report.outcome == 'not_repaired' and #report.suspects > 0 then
    beside(function()
      vim.cmd('botright copen')
    end)
  end
end

---@param verdict { root: string, isStale: boolean, report: table }
function M.judged(verdict)
  local findings = vim.tbl_filter(function(finding)
    return type(finding.accepted_by) ~= 'string'
  end, verdict.report.findings or {})
  local title = 'regreen: working tree'
  if verdict.isStale or (#findings == 0 and vim.fn.getqflist({ title = 0 }).title ~= title) then
    return
  end
  list(title, vim.tbl_map(function(finding)
    return { filename = vim.fs.joinpath(vim.uri_to_fname(verdict.root), finding.file), lnum = finding.line, text = finding.message, type = 'E' }
  end, findings))
  beside(function()
    vim.cmd('botright cwindow')
  end)
end

--- One short line, which never waits for a key, and never takes the place of what the job has said.
---@param step { kind: string, title: string?, message: string? }
function M.progress(step)
  M.has_spoken = M.has_spoken and step.kind ~= 'begin'
  M.is_provisional = M.is_provisional and step.kind == 'report'
  if not M.has_spoken and vim.fn.mode() == 'n' and #vim.api.nvim_list_uis() > 0 then
    local lead = M.is_provisional and 'regreen: provisional patch in the code actions. ' or 'regreen: '
    local line = step.kind == 'end' and '' or lead .. (step.message or step.title or '')
    vim.api.nvim_echo({ { vim.fn.strcharpart(line, 0, vim.v.echospace) } }, false, {})
  end
end

return M
