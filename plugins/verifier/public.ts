export { Config, type VerifierConfig } from './config.ts'
