// A filter for Jest, which leaves the wanted files of those that its command would run.
'use strict'

const wanted = JSON.parse(process.env.REGREEN_FILES ?? '[]')

// Jest 30 takes paths, and earlier releases take objects. Each ignores the other form.
module.exports = (/** @type {string[]} */ paths) => ({
  filtered: paths.filter((path) => wanted.includes(path)).flatMap((test) => [test, { test }]),
})
