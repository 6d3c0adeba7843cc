-- Reaching regreen: its server's commands, and its command line.
local M = {}

---@param message string
function M.warn(message)
  vim.notify('regreen: ' .. message, vim.log.levels.WARN)
end

---@param client vim.lsp.Client?
---@param command string
---@param argument any
---@param on_result fun(result: any)?
---@param on_problem fun(message: string)? by default, a warning
function M.run(client, command, argument, on_result, on_problem)
  if not client then
    return M.warn('The server has stopped. Run the repair again.')
  end
  client:request('workspace/executeCommand', { command = command, arguments = { argument } }, function(problem, result)
    if problem then
      (on_problem or M.warn)(problem.message)
    elseif on_result then
      on_result(result)
    end
  end)
end

---@return string
function M.program()
  local cmd = (vim.lsp.config.regreen or {}).cmd
  return type(cmd) == 'table' and cmd[1] or 'regreen'
end

--- The folder of the file in use, from which regreen finds the project.
---@return string
function M.folder()
  for _, name in ipairs({ '%', '#' }) do
    local file = vim.fn.expand(name .. ':p')
    if vim.fn.filereadable(file) == 1 then
      return vim.fs.dirname(file)
    end
  end
  return vim.fn.getcwd()
end

--- What a command prints, whatever its exit status.
---@param words string[]
---@param folder string
---@return string[] lines, integer status
function M.output(words, folder)
  if vim.fn.executable(M.program()) == 0 then
    return { M.program() .. ' was not found. Install it, or name it in `cmd`: see :help regreen-setup.' }, 127
  end
  local done = vim.system({ M.program(), unpack(words) }, { cwd = folder, text = true }):wait(60000)
  return vim.split(done.stdout ~= '' and done.stdout or done.stderr or '', '\n', { trimempty = true }), done.code
end

return M
