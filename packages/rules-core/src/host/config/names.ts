export const PATCH_FILE = 'cordis.patch.yml'

/**
 * The files and folders in DSH's home that decide which plugins run and how, and the gates' own folder, which holds
 * the decision log and the safety copies.
 */
export const DSH_CONFIG_NAMES: readonly string[] = [
  PATCH_FILE,
  'profiles',
  'settings.yaml',
  'settings.yml',
  'settings.json',
  '.env',
  '.credentials.yaml',
  '.agent-presets',
  'gates',
]
