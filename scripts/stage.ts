// Copies built packages to their `.package` folders, which pnpm packs. Usage: node stage.ts <package folder>...
// A package's page on npm cannot follow a link into this repository, so the manual goes into the package, as `manual/`.
import { cpSync, existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, posix, resolve } from 'node:path'

const REPO = resolve(import.meta.dirname, '..')
const PAGES = globSync(['*.md', 'docs/*.md', 'packages/*/README.md'], { cwd: REPO }).map((page) =>
  page.replaceAll('\\', '/'),
)
const RELATIVE_LINK = /!?\[([^\]]*)\]\((?![a-z]+:|#)([^)#]+)[^)]*\)/g

/** The text of a page, with each link to another page put through `link`. A link to any other file becomes its words. */
function relink(page: string, link: (whole: string, words: string, target: string) => string): string {
  const text = readFileSync(join(REPO, page), 'utf8').replaceAll('\r\n', '\n')
  return text.replace(RELATIVE_LINK, (whole, words: string, path: string) => {
    const target = posix.join(posix.dirname(page), path)
    if (PAGES.includes(target)) return link(whole, words, target)
    // Code such as `tools[name](args)` only looks like a link.
    if (!existsSync(join(REPO, target))) return whole
    return whole.startsWith('!') ? '' : words
  })
}

function stage(folder: string): void {
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  const staged = join(folder, manifest.publishConfig.directory)
  function write(path: string, text: string): void {
    mkdirSync(dirname(join(staged, path)), { recursive: true })
    writeFileSync(join(staged, path), text)
  }

  rmSync(staged, { recursive: true, force: true })
  for (const path of globSync(manifest.files, { cwd: folder })) {
    cpSync(join(folder, path), join(staged, path), { recursive: true })
  }
  cpSync(join(REPO, 'LICENSE'), join(staged, 'LICENSE'))
  for (const page of PAGES)
    write(
      `manual/${page}`,
      relink(page, (whole) => whole),
    )

  const readme = relink(`packages/${basename(folder)}/README.md`, (_, words, page) => `${words} (\`manual/${page}\`)`)
  const install = manifest.dsh ? `dsh plugin --profile web add ${manifest.name}` : `npm install ${manifest.name}`
  const start = `\`\`\`sh\n${install}\n\`\`\`\n\nThe \`manual/\` folder is in this package. On npm, the Code tab shows it.\n`
  // After the title and the first paragraph.
  write(
    'README.md',
    readme.replace(/^.+\n\n.+\n/, (opening) => `${opening}\n${start}`),
  )

  const published = {
    ...manifest,
    files: [...manifest.files, 'manual'],
    publishConfig: { access: manifest.publishConfig.access },
    scripts: undefined,
    devDependencies: undefined,
  }
  write('package.json', `${JSON.stringify(published, null, 2)}\n`)
}

for (const folder of process.argv.slice(2)) stage(resolve(folder))
