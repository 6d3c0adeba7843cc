-- Two texts side by side, in a tab for each file, above a few lines about them.
local windows = require('regreen.windows')

---@class regreen.Diff
---@field buffers integer[]
---@field origin integer
local Diff = {}
Diff.__index = Diff

local NAMESPACE = vim.api.nvim_create_namespace('regreen.diff')
local MOST_ROWS = 8

--- A `%` would be an item of the bar, and can run code.
---@param text string
---@return string
local function plain(text)
  return (text:gsub('%c', ' '):gsub('%%', '%%%%'))
end

---@param files { name: string, before: string, after: string }[]
---@param keys table<string, fun()>
---@return regreen.Diff
function Diff.open(files, keys)
  local self = setmetatable({ buffers = {}, origin = vim.api.nvim_get_current_win() }, Diff)
  local function show(how, text, filetype)
    local buffer = windows.scratch(vim.split(text:gsub('\r?\n$', ''), '\r?\n'), filetype, keys)
    table.insert(self.buffers, buffer)
    vim.cmd(how .. ' sbuffer ' .. buffer)
    return buffer
  end
  for _, file in ipairs(files) do
    local filetype = vim.filetype.match({ filename = file.name })
    vim.api.nvim_buf_set_name(show('tab', file.before, filetype), 'regreen://now/' .. file.name)
    vim.cmd('diffthis | setlocal wrap')
    vim.api.nvim_buf_set_name(show('rightbelow vertical', file.after, filetype), 'regreen://changed/' .. file.name)
    vim.cmd('diffthis | setlocal wrap | silent! normal! gg]c')
    vim.api.nvim_buf_set_name(show('botright', ''), 'regreen://about/' .. file.name)
    vim.cmd('diffoff | setlocal wrap linebreak nonumber norelativenumber signcolumn=no winfixheight')
  end
  vim.api.nvim_set_current_win(vim.fn.win_findbuf(self.buffers[2])[1])
  return self
end

---@param badge { [1]: string, [2]: string } its words and its highlight group
---@param words string
---@param count string
---@param about { [1]: string, [2]: string? }[] paragraphs, each with its highlight group
function Diff:label(badge, words, count, about)
  local bars = { (' now%%=%s '):format(count), ('%%#%s# %s %%* %s%%<'):format(badge[2], badge[1], plain(words)), '' }
  for position, buffer in ipairs(self.buffers) do
    for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
      vim.wo[window][0].winbar = bars[(position - 1) % 3 + 1]
      if position % 3 == 0 then
        vim.bo[buffer].modifiable = true
        vim.api.nvim_buf_clear_namespace(buffer, NAMESPACE, 0, -1)
        vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.tbl_map(function(paragraph)
          return (paragraph[1]:gsub('%c', ' '))
        end, about))
        for line, paragraph in ipairs(about) do
          vim.api.nvim_buf_set_extmark(buffer, NAMESPACE, line - 1, 0, { end_row = line, hl_group = paragraph[2], strict = false })
        end
        vim.bo[buffer].modifiable = false
        vim.api.nvim_win_set_height(window, math.min(MOST_ROWS, vim.api.nvim_win_text_height(window, {}).all))
      end
    end
  end
end

function Diff:close()
  local was_in_it = vim.list_contains(self.buffers, vim.api.nvim_get_current_buf())
  for _, buffer in ipairs(self.buffers) do
    if vim.api.nvim_buf_is_valid(buffer) then
      vim.api.nvim_buf_delete(buffer, { force = true })
    end
  end
  if was_in_it and vim.api.nvim_win_is_valid(self.origin) then
    vim.api.nvim_set_current_win(self.origin)
  end
end

return Diff
