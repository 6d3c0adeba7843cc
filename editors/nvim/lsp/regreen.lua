-- What `vim.lsp.enable('regreen')` starts.
return {
  cmd = { 'regreen', 'lsp' },
  filetypes = { 'python', 'javascript', 'javascriptreact', 'typescript', 'typescriptreact', 'rust', 'go', 'java', 'cucumber' },
  root_markers = { '.git', 'regreen.toml', 'pyproject.toml', 'setup.py', 'setup.cfg', 'package.json', 'Cargo.toml', 'go.mod', 'pom.xml' },
  init_options = { shows = { 'reports', 'patches', 'questions', 'reviews', 'verdicts' } },
  handlers = {
    ['window/showMessage'] = function(...)
      require('regreen.report').has_spoken = true
      require('regreen.rules').reload()
      return vim.lsp.handlers['window/showMessage'](...)
    end,
    ['regreen/report'] = function(_, told, context)
      require('regreen.report').hear(told, context.client_id)
    end,
    ['regreen/preview'] = function(_, previewed)
      require('regreen.preview').offer(previewed)
    end,
    ['regreen/question'] = function(_, question)
      require('regreen.question').ask(question)
    end,
    ['regreen/review'] = function(_, review)
      return require('regreen.rules').review(review)
    end,
    ['regreen/moved'] = function(_, moved)
      require('regreen.rules').close_the_draft(moved)
    end,
    ['regreen/verdict'] = function(_, verdict)
      require('regreen.report').judged(verdict)
    end,
  },
  on_exit = vim.schedule_wrap(function(_, _, client)
    require('regreen.state').forget(client)
    require('regreen.preview').follow()
  end),
}
