export { Config, type ObservabilityConfig } from './config.ts'
