-- The patch in view as a diff. Only the server edits a buffer, once it has checked the text.
local Diff = require('regreen.diff')
local server = require('regreen.server')
local state = require('regreen.state')
local windows = require('regreen.windows')

local M = {}

local BADGES = {
  confirmed = { '✓ Confirmed', 'DiagnosticOk' },
  alternative = { 'Another patch', 'Comment' },
  provisional = { '… Provisional', 'DiagnosticInfo' },
  guess = { '? Guess', 'DiagnosticWarn' },
  update = { '✎ Update of the test', 'DiagnosticInfo' },
}
--- Each key with the command or the title of its action.
local DECISIONS = { { 'ga', 'regreen.apply' }, { 'gu', 'Update the test' }, { 'gw', 'regreen.correctPatch' }, { 'gr', 'regreen.dismiss' } }

---@type regreen.Diff?
local diff
---@type integer?
local shown

local function close()
  if diff then
    diff:close()
  end
  diff, shown = nil, nil
end

---@param told regreen.Told
---@return regreen.Offer[] current, integer? at
local function choices(told)
  local current = vim.tbl_filter(function(offer)
    return offer.standing == 'current'
  end, told.offers)
  return current, (vim.iter(ipairs(current)):find(function(_, offer)
    return offer.id == told.chosen
  end))
end

---@param by integer
---@return fun()
local function step(by)
  return function()
    local told = assert(state.in_view())
    local current, at = choices(told)
    server.run(vim.lsp.get_client_by_id(told.client), 'regreen.choose', current[(at + by - 1) % #current + 1].id)
  end
end

local KEYS = { q = close, ['<Tab>'] = step(1), ['<S-Tab>'] = step(-1) }
for _, decision in ipairs(DECISIONS) do
  KEYS[decision[1]] = function()
    if state.action(decision[2]) then
      close()
    end
    state.act(decision[2], 'That does not apply to this patch.')
  end
end

--- A diff stays open only while its patch is the one in view, and can be applied.
function M.follow()
  local told, offer = state.in_view()
  if not (diff and told and offer and offer.id == shown and offer.standing == 'current') then
    return close()
  end
  local current, at = choices(told)
  local is_a_guess = type(offer.doubt) == 'string'
  local about, keys = {}, {}
  local function say(text, group)
    table.insert(about, type(text) == 'string' and text ~= '' and { text, group } or nil)
  end
  say(type(told.report.cause) == 'table' and 'Cause: ' .. told.report.cause.message)
  say(told.headline)
  say(#offer.summary > vim.o.columns / 2 - 16 and offer.summary .. '.')
  say(is_a_guess and 'Doubt: ' .. offer.doubt or offer.evidence .. '.', BADGES[offer.kind][2])
  for _, decision in ipairs(DECISIONS) do
    local action = state.action(decision[2])
    table.insert(keys, action and decision[1] .. ' ' .. action.title or nil)
  end
  say(table.concat(keys, '   ') .. (#current > 1 and '   <Tab> Next' or '') .. '   q Close', 'Comment')
  diff:label(BADGES[offer.kind], offer.summary, ('%d of %d'):format(at, #current), about)
end

function M.open()
  close()
  local _, offer = state.in_view()
  if not (offer and offer.standing == 'current') then
    return server.warn('No patch is on offer. Run :Regreen repair.')
  end
  local files = vim.tbl_map(function(file)
    return { name = vim.fn.fnamemodify(vim.uri_to_fname(file.uri), ':.'), before = file.before, after = file.after }
  end, offer.files)
  diff, shown = Diff.open(files, KEYS), offer.id
  M.follow()
end

---@param previewed regreen.Target
function M.offer(previewed)
  state.turn_to(previewed)
  windows.in_normal_mode(M.open)
end

return M
