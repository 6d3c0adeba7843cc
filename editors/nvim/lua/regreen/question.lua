-- A repair's question, with the patch that each answer leads to.
local server = require('regreen.server')
local state = require('regreen.state')
local windows = require('regreen.windows')

local M = {}

---@param offer regreen.Offer?
---@return string
local function in_brief(offer)
  if not offer then
    return 'as the code is now'
  end
  local added = vim.tbl_filter(function(line)
    return vim.startswith(line, '+')
  end, offer.lines)
  return offer.summary .. (#added == 1 and ':  ' .. vim.trim(added[1]:sub(2)) or '')
end

---@param question { uri: string, test: string[], id: integer, text: string, choices: string[], leadsTo: integer[][] }
function M.ask(question)
  local told = assert(state.turn_to(question))
  local items = {}
  for at, result in ipairs(question.choices) do
    items[at] = { choice = at, title = '`' .. result .. '`  →  ' .. in_brief(state.offer(told, question.leadsTo[at][1])) }
  end
  vim.list_extend(items, { { choice = 'none', title = 'None of these' }, { choice = 'skip', title = 'Skip' } })
  windows.in_normal_mode(function()
    vim.ui.select(items, {
      prompt = question.text,
      format_item = function(item)
        return item.title
      end,
    }, function(item)
      local reply = { question = question.id, choice = item and item.choice or 'skip' }
      server.run(vim.lsp.get_client_by_id(told.client), 'regreen.answer', reply)
    end)
  end)
end

return M
