-- The failures that neotest has marked.
local M = {}

local NAMESPACE = vim.api.nvim_create_namespace('regreen.neotest')

---@param buffer integer? by default all
---@return vim.Diagnostic[]
local function failures(buffer)
  return vim.tbl_filter(function(diagnostic)
    return diagnostic.source == 'neotest'
  end, vim.diagnostic.get(buffer))
end

---@param buffer integer
function M.offer_a_repair(buffer)
  if not vim.api.nvim_buf_is_loaded(buffer) then
    return
  end
  vim.api.nvim_buf_clear_namespace(buffer, NAMESPACE, 0, -1)
  for _, failure in ipairs(vim.g.regreen_neotest ~= false and failures(buffer) or {}) do
    local hint = { id = failure.lnum + 1, virt_text = { { ' :Regreen repair', 'Comment' } }, priority = 1, strict = false }
    vim.api.nvim_buf_set_extmark(buffer, NAMESPACE, failure.lnum, 0, hint)
  end
end

--- The one nearest to the cursor, or else the first in another buffer.
---@return vim.Diagnostic?
function M.nearest()
  local here, line = failures(0), vim.fn.line('.') - 1
  table.sort(here, function(a, b)
    return math.abs(a.lnum - line) < math.abs(b.lnum - line)
  end)
  return here[1] or failures(nil)[1]
end

return M
