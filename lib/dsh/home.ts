/** 0.1 reads it at every boot, and 0.2 imports it into a profile. */
export const SETTINGS_FILE = 'settings.yaml'
export const CREDENTIALS_FILE = '.credentials.yaml'
export const ENV_FILE = '.env'

/** What decides, in dsh's home, how the agent is configured and limited, and what it has done. */
export const GUARDED_ENTRIES = [
  SETTINGS_FILE,
  'cordis.patch.yml',
  ENV_FILE,
  CREDENTIALS_FILE,
  '.agent-presets',
  'profiles',
  'sessions',
  'storages',
]
