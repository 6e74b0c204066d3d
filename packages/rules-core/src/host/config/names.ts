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

/** Whether DSH only reads this path in its home as instructions for the model. The path is in lower case. */
export function isDshNote(path: string): boolean {
  return /^(?:skills\/.|agents\.md$)/.test(path)
}
