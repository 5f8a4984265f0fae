export { Config, type RouterConfig } from './config.ts'
