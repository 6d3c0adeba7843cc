-- The actions of `:Regreen`.
local server = require('regreen.server')

local M = {}

---@param command string
---@return fun()
local function on_the_test(command)
  return function()
    local client
    local is_served = vim.list_contains((vim.lsp.config.regreen or {}).filetypes or {}, vim.bo.filetype)
    -- The server may still be starting.
    vim.wait(is_served and 5000 or 1, function()
      client = vim.lsp.get_clients({ name = 'regreen', bufnr = 0 })[1]
      return client ~= nil
    end, 20)
    if not client then
      return server.warn('No server is attached to this buffer. Open a test file, or see :checkhealth regreen.')
    end
    local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
    server.run(client, command, { uri = place.textDocument.uri, position = place.position })
  end
end

---@type table<string, fun()>
local actions = {
  repair = on_the_test('regreen.repair'),
  spec = on_the_test('regreen.inferSpec'),
  cancel = function()
    for _, client in ipairs(vim.lsp.get_clients({ name = 'regreen' })) do
      server.run(client, 'regreen.cancel')
    end
  end,
  history = function()
    require('regreen.history').open()
  end,
  preview = function()
    require('regreen.preview').open()
  end,
}

---@param lead string
---@return string[]
function M.actions(lead)
  local names = vim.tbl_filter(function(name)
    return vim.startswith(name, lead)
  end, vim.tbl_keys(actions))
  table.sort(names)
  return names
end

---@param name string
function M.run(name)
  local action = actions[name == '' and 'repair' or vim.trim(name)]
  if not action then
    return server.warn(('There is no action "%s". Use %s.'):format(name, table.concat(M.actions(''), ', ')))
  end
  action()
end

return M
