// The unsaved files near a routine step that may write over some of them. They are copied, and nobody is asked.
import { posix } from 'node:path'
import { expand, placeOf } from '@dsh-gates/rules-core/facts'
import { isWithin } from '@dsh-gates/rules-core/internal'
import { mayTouch, type MayReplaceEffect } from '@dsh-gates/rules-core/shell'
import { isPrecious } from './names.ts'
import { spotOf, type Survey } from './survey.ts'
import type { Unsaved } from './types.ts'

/** Most of these steps replace nothing, so they must stay cheap in a project full of data. */
const MAX_FILES = 500
const MAX_FILE_BYTES = 8 << 20

export async function replaceable(effect: MayReplaceEffect, survey: Survey): Promise<Unsaved[]> {
  const files = await (effect.what === 'edits' ? editsAround(effect.paths.path, survey) : filesAt(effect, survey))
  return files.filter(({ type, output }) => type !== 'folder' && !output)
}

/** In the repository and its submodules. */
async function editsAround(folder: string, survey: Survey): Promise<Unsaved[]> {
  const repository = await survey.repositoryOf(placeOf(folder, true))
  const changes = (await repository?.changes([], repository.top, false)) ?? []
  return (await survey.walk(changes.map(spotOf))).filter(({ state }) => state === 'edited')
}

async function filesAt({ what, paths }: MayReplaceEffect, survey: Survey): Promise<Unsaved[]> {
  const { workspace, isTemp } = survey.site
  const matches = (await expand(paths, true)).filter(({ path }) => !isTemp(path))
  const isNamed = (path: string): boolean =>
    matches.some(
      ({ path: found, below }) =>
        found === path ||
        (below !== undefined &&
          mayTouch({ paths: { ...paths, path: posix.join(found, below) }, recursive: false }, path)),
    )
  // A walk meets edits and files near the top first.
  const taken = new Set<string>()
  const takes = (path: string): boolean =>
    taken.has(path) ||
    (taken.size < MAX_FILES &&
      !path.includes('/.git/') &&
      (what === 'tree' || isNamed(path)) &&
      taken.add(path).has(path))
  const roots = matches.map(({ path }) => (isWithin(workspace, path) ? workspace : path))
  const files = await survey.below(roots, takes)
  return files.filter(({ path, size }) => what === 'file' || size <= MAX_FILE_BYTES || isPrecious(path))
}
