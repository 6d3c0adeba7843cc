-- Each repair as the server last told it. Nothing here changes one.
local server = require('regreen.server')

---@class regreen.Offer
---@field id integer
---@field kind 'confirmed'|'alternative'|'provisional'|'guess'|'update'
---@field standing 'current'|'applied'|'stale'
---@field summary string
---@field lines string[]
---@field evidence string
---@field doubt string|userdata null unless it is a guess
---@field files { uri: string, before: string, after: string }[]

---@class regreen.Target
---@field uri string
---@field test string[]

---@class regreen.Told: regreen.Target
---@field client integer
---@field root string
---@field stage string
---@field status string
---@field news string
---@field headline string
---@field isBusy boolean
---@field report table
---@field offers regreen.Offer[]
---@field chosen integer|userdata
---@field actions lsp.Command[]

local M = {}

---@type table<string, regreen.Told>
local all = {}
local in_view = ''

---@param target regreen.Target
---@return string
local function key_of(target)
  return target.uri .. ' ' .. table.concat(target.test, ' ')
end

---@param told regreen.Told
---@return regreen.Told? last
function M.keep(told)
  local last = all[key_of(told)]
  all[key_of(told)] = told
  if (told.isBusy and not (last and last.isBusy)) or (told.status == 'applied' and (last or {}).status ~= 'applied') then
    M.turn_to(told)
  end
  return last
end

---@param target regreen.Target
---@return regreen.Told?
function M.turn_to(target)
  in_view = key_of(target)
  return all[in_view]
end

---@param client integer
function M.forget(client)
  for key, told in pairs(all) do
    all[key] = told.client ~= client and told or nil
  end
end

---@return regreen.Told?, regreen.Offer?
function M.in_view()
  local told = all[in_view]
  return told, told and M.offer(told, told.chosen)
end

---@param told regreen.Told
---@param id any
---@return regreen.Offer?
function M.offer(told, id)
  return vim.iter(told.offers):find(function(offer)
    return offer.id == id
  end)
end

--- One that the server has on offer for the repair in view, by its command or its title.
---@param name string
---@return lsp.Command?
function M.action(name)
  return vim.iter((all[in_view] or {}).actions or {}):find(function(action)
    return action.command == name or action.title == name
  end)
end

---@param name string
---@param otherwise string
function M.act(name, otherwise)
  local action = M.action(name)
  if not action then
    return server.warn(otherwise)
  end
  server.run(vim.lsp.get_client_by_id(all[in_view].client), action.command, action.arguments[1])
end

return M
