-- Answers a repair's question with the choice that its last argument names, and takes the patch.
local nvim = dofile(vim.fs.dirname(arg[0]) .. '/neovim.lua')

local patch
vim.fn.confirm = function(question)
  patch = question
  return 1
end

nvim.edit('test_sizes.py')
vim.api.nvim_win_set_cursor(0, { 5, 4 })
nvim.choose('Repair failing test')
local asked
vim.ui.select = function(items, options, on_choice)
  asked = options.prompt
  assert(items[#items - 1].title == 'None of these' and items[#items].title == 'Skip', vim.inspect(items))
  on_choice(items[tonumber(arg[2])])
end
nvim.wait('the patch', function()
  return patch ~= nil
end)
assert(asked:find('What should `span(', 1, true), asked)
nvim.wait('the diagnostic to go', function()
  return #vim.diagnostic.get(0) == 0
end)
vim.cmd('wall')
