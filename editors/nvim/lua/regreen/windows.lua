-- Buffers that are only to be read, and the moment to show one.
local M = {}

---@param lines string[]
---@param filetype string?
---@param keys table<string, fun()>
---@return integer buffer
function M.scratch(lines, filetype, keys)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  -- With only a syntax and no file type, no language server or file type plug-in takes it for a file.
  vim.bo[buffer].syntax = filetype or ''
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].bufhidden = 'wipe'
  for key, action in pairs(keys) do
    vim.keymap.set('n', key, action, { buffer = buffer, nowait = true })
  end
  return buffer
end

--- A window that opened while the user types would take their keys.
---@param show fun()
function M.in_normal_mode(show)
  if vim.fn.mode(true) == 'n' and vim.fn.getcmdwintype() == '' then
    return show()
  end
  vim.api.nvim_create_autocmd('ModeChanged', {
    pattern = '*:n',
    once = true,
    callback = vim.schedule_wrap(function()
      M.in_normal_mode(show)
    end),
  })
end

return M
