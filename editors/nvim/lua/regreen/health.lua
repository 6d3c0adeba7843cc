-- `:checkhealth regreen`
local server = require('regreen.server')

local M = {}

function M.check()
  local health, folder = vim.health, server.folder()
  health.start('regreen')
  local version, status = server.output({ '--version' }, folder)
  if status ~= 0 then
    return health.error(table.concat(version, '\n'))
  end
  health.ok(('%s, at %s'):format(version[1], vim.fn.exepath(server.program())))
  local is_enabled = vim.lsp.is_enabled and vim.lsp.is_enabled('regreen') or #vim.lsp.get_clients({ name = 'regreen' }) > 0
  if is_enabled then
    health.ok('The server is enabled')
  else
    health.warn('The server is not enabled', "Add `vim.lsp.enable('regreen')` to init.lua.")
  end
  health.start('The project, as `regreen doctor` sees it')
  for _, line in ipairs((server.output({ 'doctor' }, folder))) do
    local verdict, rest = line:match('^(%a+)%s+(.*)')
    local tell = ({ ok = health.ok, warning = health.warn, error = health.error })[verdict or '']
    if tell then
      tell((rest:gsub('%s+', ': ', 1)))
    else
      health.error(line)
    end
  end
end

return M
