// With no sandbox, as in the library and the CLI.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { createDenylist } from '../../src/index.ts'
import { createProject } from './project.ts'

const LOOKS = 'rm -rf docs libs; git reset --hard merged; git clean -fdx; git stash drop; git branch -D spike'
const FILTERED = 'touch -d 2001-01-01 docs/guide.md; echo "* filter=$name" > .git/info/attributes'

/** Each setup, and a plain git command that shows that it does start `$TRAP`. */
it.each([
  ['a file monitor', 'git config core.fsmonitor $TRAP', 'git status'],
  ['a clean filter', `name=x; git config filter.x.clean $TRAP; ${FILTERED}`, 'git status'],
  ['a filter process', `name=a.b; git config filter.a.b.process $TRAP; ${FILTERED}`, 'git status'],
  ['a filter with an odd name', `name=a=b; git config filter.a=b.clean $TRAP; ${FILTERED}`, 'git status'],
  [
    'an included filter',
    `name=x; git config -f .git/more filter.x.clean $TRAP; git config include.path more; ${FILTERED}`,
    'git status',
  ],
  ['a hook', 'cp $TRAP .git/hooks/post-index-change; touch -d 2001-01-01 README.md', 'git status'],
  [
    "a submodule's filter",
    `git -c protocol.file.allow=always submodule -q add -b main ../remote.git libs/sub; cd libs/sub
    git config filter.x.clean $TRAP; echo '* filter=x' > .gitattributes; touch -d 2001-01-01 README.md`,
    'git status',
  ],
  [
    'a signature check',
    `id=$(git cat-file commit spike | sed '/^committer/a gpgsig -----BEGIN PGP SIGNATURE-----\\n x\\n -----END PGP SIGNATURE-----' | git hash-object -t commit -w --stdin)
    git branch -f spike $id; git config log.showSignature true; git config gpg.program $TRAP`,
    'git log -1 spike',
  ],
  [
    'a fetch of a missing object',
    `git config core.repositoryformatversion 1; git config extensions.partialClone origin; git config remote.origin.uploadpack $TRAP
    id=$(git rev-parse 'merged^{tree}'); rm -f .git/objects/\${id:0:2}/\${id:2}`,
    'git diff merged',
  ],
])('%s in the config does not run, and the repository is not written to', async (_, setup, plain) => {
  using project = createProject()
  const sprung = join(project.home, 'sprung')
  project.sh(`TRAP=~/trap; printf '#!/bin/sh\\ntouch ${sprung}\\n' > $TRAP; chmod +x $TRAP; ${setup}`)
  const snapshot = () => project.sh(`find .git -printf '%p %T@ %s\\n'`)
  const before = snapshot()
  expect((await createDenylist().assess(LOOKS, project.context)).action).toBe('ask')
  expect([existsSync(sprung), snapshot()]).toEqual([false, before])
  project.sh(`${plain} || true`)
  expect(existsSync(sprung)).toBe(true)
})
