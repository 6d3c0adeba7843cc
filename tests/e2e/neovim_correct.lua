-- Declines a tempting guess, says why it is wrong, approves that case, and is offered the right patch.
local nvim = dofile(vim.fs.dirname(arg[0]) .. '/neovim.lua')

local offered = ''
vim.fn.confirm = function(question)
  offered = question
  return 2
end

-- Chooses an action, answers the message that it leads to, and waits for the patch that brings `operator`.
local function choose_and_answer(action, title, operator)
  local asked
  nvim.choose(action)
  vim.ui.select = function(items, options, on_choice)
    asked = options.prompt
    on_choice(vim.iter(items):find(function(item)
      return item.title == title
    end))
  end
  nvim.wait('the patch', function()
    return offered:find('+    return high ' .. operator .. ' low', 1, true) ~= nil
      or nvim.has_said('Apply unconfirmed guess: Replace `-` with `' .. operator .. '`')
  end)
  return asked
end

nvim.edit('test_sizes.py')
vim.api.nvim_win_set_cursor(0, { 5, 4 })
choose_and_answer('Repair failing test', 'Skip', '+')
assert(offered == '', offered)

nvim.choose('This patch is wrong')
nvim.wait('the case, marked as pending', function()
  local mark = vim.diagnostic.get(0)[1]
  return vim.bo.filetype == 'cucumber' and mark and mark.message:find('pending') and vim.lsp.get_clients({ bufnr = 0 })[1] ~= nil
end)
local case = vim.api.nvim_get_current_buf()
vim.cmd([[%substitute/^Feature: .*/Feature: Area\r  A span is an area./]])
vim.cmd([[%substitute/`span(2, 2)`/`span(3, 4)`/]])
vim.cmd([[%substitute/`\.\.\.`/`12`/]])
vim.cmd('write')

local asked = choose_and_answer('Approve case', 'Approve', '*')
assert(asked:find('+A span is an area.', 1, true), asked)
assert(#vim.diagnostic.get(case) == 0, vim.inspect(vim.diagnostic.get(case)))
