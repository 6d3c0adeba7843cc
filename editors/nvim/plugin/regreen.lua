if vim.g.loaded_regreen then
  return
end
vim.g.loaded_regreen = true
if vim.fn.has('nvim-0.11') == 0 then
  return vim.notify('regreen needs Neovim 0.11 or later.', vim.log.levels.ERROR)
end

vim.api.nvim_create_user_command('Regreen', function(command)
  require('regreen').run(command.args)
end, {
  nargs = '?',
  desc = 'Repair the failing test under the cursor',
  complete = function(lead)
    return require('regreen').actions(lead)
  end,
})

vim.api.nvim_create_autocmd('LspProgress', {
  group = vim.api.nvim_create_augroup('regreen', {}),
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == 'regreen' and vim.g.regreen_progress ~= false then
      require('regreen.report').progress(event.data.params.value)
    end
  end,
})

vim.api.nvim_create_autocmd('DiagnosticChanged', {
  group = 'regreen',
  callback = function(event)
    if vim.api.nvim_get_namespaces().neotest then
      require('regreen.neotest').offer_a_repair(event.buf)
    end
  end,
})
