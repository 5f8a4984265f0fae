/** Loaded on first use: it brings Node's network modules along, which a command that starts nothing never needs. */
export const childProcess = () => process.getBuiltinModule('node:child_process')
