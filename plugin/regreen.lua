-- Neovim's plug-in managers put the repository's root on 'runtimepath', and the plug-in is in editors/nvim.
local folder = vim.fs.joinpath(vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h'), 'editors/nvim')
vim.opt.runtimepath:append(folder)
dofile(folder .. '/plugin/regreen.lua')
