-- Infers a spec, reads it on hover, opens it, mistypes a step, and approves it.
local nvim = dofile(vim.fs.dirname(arg[0]) .. '/neovim.lua')

nvim.edit('tests/test_cart.py')
vim.api.nvim_win_set_cursor(0, { 8, 6 })
nvim.choose('Infer spec')
nvim.wait('the spec', function()
  return nvim.has_said('The spec is observed')
end)

vim.lsp.buf.hover()
nvim.wait('the hover', function()
  return vim.b.lsp_floating_preview ~= nil
end)
local shown = nvim.text(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview))
assert(shown:find('Spec: observed') and shown:find('When I call `total([5] * 10)`', 1, true), shown)

nvim.choose('Open spec')
nvim.wait('the draft', function()
  return vim.bo.filetype == 'cucumber' and vim.lsp.get_clients({ bufnr = 0 })[1] ~= nil
end)
vim.cmd([[%substitute/it returns `90`/it gives `90`/]])
nvim.wait('the mark', function()
  local mark = vim.diagnostic.get(0)[1]
  return mark ~= nil and mark.lnum + 1 == vim.fn.search('it gives', 'nw')
end)
vim.cmd([[%substitute/it gives `90`/it returns `90.0`/]])
nvim.wait('the mark to go', function()
  return #vim.diagnostic.get(0) == 0
end)
nvim.choose('Approve spec')
nvim.wait('the approval', function()
  return nvim.has_said('Approved.')
end)
