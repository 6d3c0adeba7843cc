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

local function about()
  return nvim.text(vim.fn.winbufnr(3))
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
  assert(vim.wo.winbar:find('Confirmed', 1, true), vim.wo.winbar)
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

-- Skips the question, and gives the buffer of the source.
local function preview_a_guess()
  vim.ui.select = function(_, _, on_choice)
    on_choice(nil, nil)
  end
  local source = nvim.edit('sizes.py')
  repair('test_sizes.py', 5)
  preview()
  return source
end

function deeds.guess()
  local source = preview_a_guess()
  assert(vim.wo.winbar:find('? Guess', 1, true), vim.wo.winbar)
  assert(about():find('Doubt: With it `span(', 1, true), about())
  press('<Tab>')
  nvim.wait('the next guess', function()
    return vim.wo.diff and nvim.text(0):find('high * low', 1, true) ~= nil
  end)
  accept(source)
end

function deeds.answer()
  vim.ui.select = function(items, options, on_choice)
    assert(options.format_item(items[2]):find('return high * low', 1, true))
    on_choice(items[2], 2)
  end
  local source = nvim.edit('sizes.py')
  repair('test_sizes.py', 5)
  preview()
  accept(source)
end

local function is_red(buffer)
  return #vim.diagnostic.get(buffer, { severity = vim.diagnostic.severity.ERROR }) > 0
end

function deeds.undo()
  local source = nvim.edit('cart.py')
  repair('tests/test_cart.py', 9)
  local tests = vim.api.nvim_get_current_buf()
  preview()
  accept(source)
  nvim.wait('the mark to go', function()
    return not is_red(tests)
  end)
  vim.cmd('Regreen undo')
  nvim.wait('the mark to return', function()
    return is_red(tests)
  end)
  vim.cmd('wall | Regreen preview')
  press('gr')
  nvim.wait('the patch to go', function()
    return #require('regreen.state').in_view().offers == 0
  end)
end

function deeds.wrong()
  local source = preview_a_guess()
  press('gw')
  nvim.wait('the case', function()
    return vim.bo.filetype == 'cucumber' and vim.lsp.get_clients({ bufnr = 0 })[1] ~= nil
  end)
  vim.cmd([[%substitute/`span(2, 2)`/`span(3, 4)`/ | %substitute/`\.\.\.`/`12`/ | write]])
  nvim.choose('Approve case')
  local case = vim.api.nvim_get_current_buf()
  assert(preview():find('span(3, 4) returns 12', 1, true))
  press('ga')
  nvim.wait('the right patch', function()
    return vim.wo.diff and vim.wo.winbar:find('Confirmed', 1, true) ~= nil
  end)
  assert(nvim.text(case):find('approved', 1, true), nvim.text(case))
  accept(source)
end

function deeds.row()
  repair('tests/test_cart.py', 9)
  preview()
  press('q')
  vim.ui.select = function(items, _, on_choice)
    on_choice(items[1], 1)
  end
  vim.ui.input = function(options, on_confirm)
    on_confirm(options.default)
  end
  vim.cmd('Regreen rows')
  nvim.wait('the row to be kept', function()
    return nvim.has_said('Kept in .regreen/cases/')
  end)
  assert(preview():find('>= 10', 1, true))
end

function deeds.choice()
  local source = nvim.edit('cart.py')
  repair('tests/test_cart.py', 9)
  local tests = vim.api.nvim_get_current_buf()
  preview()
  assert(about():find('ga Fix the code   gu Update the test', 1, true), about())
  assert(vim.diagnostic.get(source)[1].lnum == 4, vim.inspect(vim.diagnostic.get(source)))
  press('gu')
  assert(preview():find('== 43', 1, true))
  accept(tests)
end

function deeds.gate()
  local tests = nvim.edit('tests/test_cart.py')
  vim.cmd('Regreen gate')
  located()
  assert(vim.fn.getqflist()[1].text:find('test_bulk', 1, true) and is_red(tests))
end

-- neotest marks a failure with a diagnostic of this source, in a namespace of its name.
function deeds.neotest()
  local source, tests = nvim.edit('cart.py'), nvim.edit('tests/test_cart.py')
  vim.diagnostic.set(vim.api.nvim_create_namespace('neotest'), tests, { { lnum = 8, col = 4, message = 'red', source = 'neotest' } })
  assert(vim.api.nvim_buf_get_extmarks(tests, vim.api.nvim_get_namespaces()['regreen.neotest'], 0, -1, {})[1][2] == 8)
  vim.cmd('Regreen repair')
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
