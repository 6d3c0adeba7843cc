-- What the scripts that drive Neovim share. Their first argument is the editors/nvim folder.
vim.opt.runtimepath:append(arg[1])
vim.cmd('filetype on')
-- Unless a script is about the plug-in, Neovim is a plain client.
if not _G.WITH_THE_PLUGIN then
  vim.lsp.config('regreen', { init_options = { shows = false } })
end
vim.lsp.enable('regreen')

local nvim, said = {}, {}
vim.lsp.handlers['window/showMessage'] = function(_, params)
  table.insert(said, params.message)
end

function nvim.has_said(words)
  return table.concat(said, '\n'):find(words, 1, true) ~= nil
end

function nvim.wait(what, condition)
  assert(vim.wait(60000, condition, 20), 'gave up waiting for ' .. what .. '\n' .. table.concat(said, '\n'))
end

function nvim.choose(prefix)
  local chosen
  vim.ui.select = function(items, _, on_choice)
    chosen = vim.iter(items):find(function(item)
      return vim.startswith(item.action.title, prefix)
    end)
    on_choice(chosen)
  end
  vim.lsp.buf.code_action()
  nvim.wait(prefix, function()
    return chosen ~= nil
  end)
end

function nvim.edit(file)
  vim.cmd.edit(file)
  nvim.wait('the server', function()
    return vim.lsp.get_clients({ bufnr = 0 })[1] ~= nil
  end)
  return vim.api.nvim_get_current_buf()
end

function nvim.text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n')
end

return nvim
