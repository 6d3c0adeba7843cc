-- The patch as a diff, in a tab for each file. Only the server edits a buffer, once it has checked the text.
local server = require('regreen.server')
local windows = require('regreen.windows')

---@class regreen.Offer
---@field id integer
---@field summary string
---@field evidence string
---@field doubt string|userdata null unless it is a guess
---@field files { uri: string, before: string, after: string }[]

local M = {}

---@type { client: integer, offers: regreen.Offer[], id: integer }?
local newest
---@type integer[]
local shown = {}
---@type integer?
local origin

local function close()
  local was_in_it = vim.list_contains(shown, vim.api.nvim_get_current_buf())
  for _, buffer in ipairs(shown) do
    if vim.api.nvim_buf_is_valid(buffer) then
      vim.api.nvim_buf_delete(buffer, { force = true })
    end
  end
  shown = {}
  if was_in_it and origin and vim.api.nvim_win_is_valid(origin) then
    vim.api.nvim_set_current_win(origin)
  end
end

---@param offers regreen.Offer[]
---@return integer? at, regreen.Offer?
local function chosen(offers)
  return vim.iter(ipairs(offers)):find(function(_, offer)
    return newest ~= nil and offer.id == newest.id
  end)
end

---@param command string
---@return fun()
local function decide(command)
  return function()
    close()
    if newest then
      server.run(vim.lsp.get_client_by_id(newest.client), command, newest.id)
    end
  end
end

---@param by integer
---@return fun()
local function step(by)
  return function()
    if newest then
      newest.id = newest.offers[(chosen(newest.offers) + by - 1) % #newest.offers + 1].id
      M.open()
    end
  end
end

local KEYS = { ga = decide('regreen.apply'), gw = decide('regreen.correctPatch'), q = close, ['<Tab>'] = step(1), ['<S-Tab>'] = step(-1) }

--- A `%` would be an item of the bar, and can run code.
---@param text string
---@return string
local function plain(text)
  return (text:gsub('%c', ' '):gsub('%%', '%%%%'))
end

---@param how string the command that opens the window
---@param text string
---@param name string
---@param filetype string?
local function side(how, text, name, filetype)
  local buffer = windows.scratch(vim.split(text:gsub('\r?\n$', ''), '\r?\n'), filetype, KEYS)
  table.insert(shown, buffer)
  vim.api.nvim_buf_set_name(buffer, 'regreen://' .. name)
  vim.cmd(how .. ' sbuffer ' .. buffer)
  vim.cmd.diffthis()
end

local function label()
  local at, offer = chosen(newest and newest.offers or {})
  for position, buffer in ipairs(newest and offer and shown or {}) do
    local is_a_guess = type(offer.doubt) == 'string'
    local count = ('%s%d of %d'):format(is_a_guess and 'guess ' or '', at, #newest.offers)
    local words = is_a_guess and 'Unconfirmed. ' .. offer.doubt .. ' ' .. offer.summary or offer.summary .. '. ' .. offer.evidence
    local bar = position % 2 == 1 and ' ga accept  q reject  gw wrong  <Tab> next%=' .. count .. ' '
      or ' ' .. plain(words) .. '%<'
    for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
      vim.wo[window][0].winbar = bar
    end
  end
end

function M.open()
  close()
  local _, offer = chosen(newest and newest.offers or {})
  if not offer then
    return server.warn('No patch is on offer. Run :Regreen repair.')
  end
  origin = vim.api.nvim_get_current_win()
  for _, file in ipairs(offer.files) do
    local path = vim.fn.fnamemodify(vim.uri_to_fname(file.uri), ':.')
    local filetype = vim.filetype.match({ filename = path })
    side('tab', file.before, 'now/' .. path, filetype)
    side('rightbelow vertical', file.after, 'patched/' .. path, filetype)
    vim.cmd('silent! normal! gg]c')
  end
  vim.api.nvim_set_current_win(vim.fn.win_findbuf(shown[2])[1])
  label()
end

---@param previewed { id: integer, offers: regreen.Offer[] }
---@param client integer
function M.offer(previewed, client)
  close()
  newest = { client = client, offers = previewed.offers, id = previewed.id }
  windows.in_normal_mode(M.open)
end

--- Further survivors join the one in view.
---@param offers regreen.Offer[]
---@param client integer
function M.widen(offers, client)
  if newest and newest.client == client and chosen(offers) then
    newest.offers = offers
    label()
  end
end

return M
