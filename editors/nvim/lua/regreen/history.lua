-- The project's past runs, as `regreen history` prints them.
local server = require('regreen.server')
local windows = require('regreen.windows')

local M = {}

---@param lines string[]
---@param filetype string?
---@param on_enter fun()?
local function show(lines, filetype, on_enter)
  local buffer = windows.scratch(lines, filetype, { q = vim.cmd.close, ['<CR>'] = on_enter })
  vim.cmd('botright sbuffer ' .. buffer)
  vim.wo[0][0].winbar = on_enter and ' <CR> show the run  q close' or ' q close'
end

function M.open()
  local folder = server.folder()
  show(server.output({ 'history' }, folder), nil, function()
    local run = vim.api.nvim_get_current_line():match('^%s*(%d+) ')
    if run then
      show(server.output({ 'history', run }, folder), 'diff')
    end
  end)
end

return M
