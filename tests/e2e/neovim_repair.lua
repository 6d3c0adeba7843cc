-- Drives the main job as a user would. The bug is typed into a buffer and never saved.
-- Arguments: the editors/nvim folder, and what to answer when asked to confirm the edit.
local nvim = dofile(vim.fs.dirname(arg[0]) .. '/neovim.lua')
local wait, choose, edit = nvim.wait, nvim.choose, nvim.edit

-- Headless, Neovim would answer Yes by itself.
local asked
vim.fn.confirm = function(question)
  asked = question
  return arg[2] == 'yes' and 1 or 2
end

local source = edit('cart.py')
local function text()
  return nvim.text(source)
end
vim.cmd([[%substitute/amount \*= 0.9/amount += 0.9  # 10% off/]])
local buggy = text()

local tests = edit('tests/test_cart.py')
vim.api.nvim_win_set_cursor(0, { 9, 4 })
choose('Run test')
wait('a diagnostic whose first suspect is the edit', function()
  local diagnostic = vim.diagnostic.get(tests)[1]
  local first = diagnostic and diagnostic.user_data.lsp.relatedInformation[1]
  return first ~= nil and first.message:find('changed in an unsaved edit') ~= nil
end)

local references
local question = { command = 'regreen.graph', arguments = { { query = 'references', name = 'total' } } }
vim.lsp.get_clients({ name = 'regreen' })[1]:exec_cmd(question, {}, function(_, answer)
  references = answer.results
end)
wait('the references', function()
  return references ~= nil
end)
assert(#references == 4, vim.inspect(references))

choose('Repair failing test')
wait('the confirmation', function()
  return asked ~= nil
end)
assert(asked:find('+        amount *= 0.9', 1, true), asked)
if arg[2] == 'no' then
  assert(text() == buggy, 'a declined edit was applied')
  choose('Apply repair: ')
end
wait('the edit', function()
  return text() ~= buggy
end)
wait('the diagnostic to go', function()
  return #vim.diagnostic.get(tests) == 0
end)

assert(not table.concat(vim.fn.readfile('cart.py')):find('10%% off'), 'the buffer was saved behind our back')
vim.cmd('wall')
