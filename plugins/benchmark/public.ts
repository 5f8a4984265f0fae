export { type BenchmarkConfig, Config } from './config.ts'
