-- `vim.lsp.enable('regreen')` may run before plugin/regreen.lua has put editors/nvim on 'runtimepath'.
return dofile(vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h') .. '/editors/nvim/lsp/regreen.lua')
