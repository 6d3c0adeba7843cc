-- The actions of `:Regreen`.
local server = require('regreen.server')
local state = require('regreen.state')

local M = {}

local NO_SERVER = 'No server is attached to this buffer. Open a test file, or see :checkhealth regreen.'

---@return vim.lsp.Client?
local function attached()
  local is_served = vim.list_contains((vim.lsp.config.regreen or {}).filetypes or {}, vim.bo.filetype)
  -- The server may still be starting.
  vim.wait(is_served and 5000 or 1, function()
    return vim.lsp.get_clients({ name = 'regreen', bufnr = 0 })[1] ~= nil
  end, 20)
  return vim.lsp.get_clients({ name = 'regreen', bufnr = 0 })[1]
end

---@param client vim.lsp.Client
---@return { uri: string, position: lsp.Position }
local function cursor(client)
  local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return { uri = place.textDocument.uri, position = place.position }
end

---@param work string|fun(client: vim.lsp.Client, place: table) a command of the server, or what to do
---@return fun()
local function at_the_cursor(work)
  return function()
    local client = attached()
    if not client then
      server.warn(NO_SERVER)
    elseif type(work) == 'string' then
      server.run(client, work, cursor(client))
    else
      work(client, cursor(client))
    end
  end
end

--- Outside a test, a failure that neotest has marked is meant.
local function repair()
  local function otherwise(message)
    local failure = require('regreen.neotest').nearest()
    local client = failure and vim.lsp.get_clients({ name = 'regreen', bufnr = failure.bufnr })[1]
    if not (failure and client) then
      return server.warn(message)
    end
    server.run(client, 'regreen.repair', { uri = vim.uri_from_bufnr(failure.bufnr), position = { line = failure.lnum, character = 0 } })
  end
  local client = attached()
  if not client then
    return otherwise(NO_SERVER)
  end
  server.run(client, 'regreen.repair', cursor(client), nil, otherwise)
end

---@type table<string, fun()>
local actions = {
  repair = repair,
  spec = at_the_cursor('regreen.inferSpec'),
  update = at_the_cursor('regreen.updateTest'),
  gate = at_the_cursor('regreen.gate'),
  rows = at_the_cursor(function(client, place)
    require('regreen.rules').settle_a_row(client, place)
  end),
  undo = function()
    state.act('regreen.takeBack', 'No repair is applied.')
  end,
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
