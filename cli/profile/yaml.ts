export * from '../../lib/yaml.ts'
