-- Drives the plug-in, installed as a plug-in manager would. The second argument names what the user does.
_G.WITH_THE_PLUGIN = true
arg[1] = vim.fs.dirname(vim.fs.dirname(arg[1]))
local nvim = dofile(vim.fs.dirname(arg[0]) .. '/neovim.lua')
vim.cmd('runtime! plugin/regreen.lua')

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'x', false)
end

local function repair(file, line)
  nvim.edit(file)
  vim.api.nvim_win_set_cursor(0, { line, 4 })
  vim.cmd('Regreen repair')
end

local function preview()
  nvim.wait('the preview', function()
    return vim.wo.diff
  end)
  return nvim.text(0)
end

local function accept(source)
  local before = nvim.text(source)
  press('ga')
  nvim.wait('the edit', function()
    return nvim.text(source) ~= before
  end)
  assert(#vim.api.nvim_list_tabpages() == 1 and vim.bo[source].modified)
  vim.cmd('wall')
end

local function located()
  nvim.wait('the suspects', function()
    return #vim.fn.getqflist() > 0
  end)
end

local deeds = {}

function deeds.accept()
  local source = nvim.edit('cart.py')
  repair('tests/test_cart.py', 9)
  assert(preview():find('>= 10', 1, true))
  assert(vim.fn.getqflist()[1].bufnr == source)
  press('q')
  assert(not vim.wo.diff and not vim.bo[source].modified, 'a rejected patch was applied')
  vim.cmd('Regreen preview')
  accept(source)
  vim.cmd('Regreen history')
  assert(nvim.text(0):find('with `>=` in total', 1, true), nvim.text(0))
  vim.cmd('close | checkhealth regreen')
  nvim.wait('the health report', function()
    return nvim.text(0):find('pytest', 1, true) ~= nil
  end)
  assert(not nvim.text(0):find('ERROR'), nvim.text(0))
  vim.cmd('help regreen-preview')
end

function deeds.guess()
  vim.ui.select = function(_, _, on_choice)
    on_choice(nil, nil)
  end
  local source = nvim.edit('sizes.py')
  repair('test_sizes.py', 5)
  preview()
  assert(vim.wo.winbar:find('Unconfirmed. With it `span(', 1, true), vim.wo.winbar)
  press('<Tab>')
  assert(preview():find('high * low', 1, true))
  accept(source)
end

function deeds.answer()
  vim.ui.select = function(items, _, on_choice)
    on_choice(items[2], 2)
  end
  local source = nvim.edit('sizes.py')
  repair('test_sizes.py', 5)
  preview()
  accept(source)
end

function deeds.spec()
  nvim.edit('tests/test_cart.py')
  vim.api.nvim_win_set_cursor(0, { 9, 4 })
  vim.cmd('Regreen spec')
  nvim.wait('the spec', function()
    return #vim.api.nvim_list_wins() == 2
  end)
  assert(nvim.text(vim.fn.winbufnr(2)):find('it returns `45`', 1, true))
end

function deeds.type()
  local source = nvim.edit('cart.py')
  repair('tests/test_cart.py', 9)
  located()
  vim.api.nvim_buf_set_lines(source, 0, 0, true, { '# typed' })
  assert(preview():find('# typed', 1, true))
  accept(source)
end

function deeds.cancel()
  repair('tests/test_cart.py', 9)
  located()
  vim.cmd('Regreen cancel')
  nvim.wait('the end', function()
    return nvim.has_said('ancelled')
  end)
  vim.cmd('wall')
end

function deeds.quit()
  repair('tests/test_cart.py', 9)
  located()
  vim.cmd('wall | qall')
end

deeds[arg[2]]()
