#!/usr/bin/env node
// Plain JavaScript, because in a fresh checkout nothing that compiles TypeScript is installed yet.
const { existsSync } = require('node:fs')
const { join } = require('node:path')

const buildScript = join(__dirname, 'build.cjs')
if (existsSync(buildScript)) require(buildScript).buildIfStale()
require(join(__dirname, '../dist/cli/main.cjs'))
