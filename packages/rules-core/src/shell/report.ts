import type { Effect, FileOperation, GitCommand, GitOperation, MayReplaceEffect, PathSet } from './effects.ts'
import { LimitError, TOO_MUCH } from './limits.ts'
import { contentsOf, filesIn, PROCESSES, showMarks } from './marks.ts'
import { asGlob, onRemote, pathSetsOf, REMOTE_PATH, type Whereabouts } from './path-sets.ts'
import { baseName } from './paths.ts'
import { onlyLooks } from './programs/dry-runs.ts'
import { outputOptions } from './programs/output-options.ts'
import type { Describer } from './programs/program.ts'
import type { Reader } from './reader.ts'
import { isFile, markEmptied } from './streams.ts'
import type { Invocation } from './types.ts'

interface FileDetails {
  readonly recursive?: boolean
  readonly shown?: boolean
  readonly redirect?: true
  readonly thins?: boolean
  readonly reworks?: boolean
  readonly except?: readonly string[]
  /** The word that a mirror copies from. */
  readonly from?: string
  /** A word may be `host:path`. */
  readonly hosts?: boolean
}

interface TransferDetails extends FileDetails {
  /** It never replaces what is there. */
  readonly keeps?: boolean
  /** The destination is the new name, even if it is a folder. */
  readonly exact?: boolean
}

/** Of one program. More would take too much memory. */
const MAX_EFFECTS = 50_000
const NO_FILE = /^\/dev\/(?:null|std(?:in|out|err)|tty|fd\/\d+)$/
const NO_DETAILS: FileDetails = {}

/** Turns words, which may be relative and hold marks, into the effects of one program or statement. */
export class Report {
  readonly #reader: Reader
  readonly #where: Whereabouts
  #count = 0
  readonly #cause: Pick<Effect, 'origin' | 'script'>

  constructor(reader: Reader, origin: Invocation | undefined, where: Whereabouts) {
    this.#reader = reader
    this.#where = where
    this.#cause = { origin, script: reader.script }
  }

  /** A program starts, with its redirects and whatever `describe` knows that it does. */
  run(call: Invocation, describe: Describer = outputOptions): void {
    const { program, input = '' } = call
    const from = this.#reader.effects.length
    for (const { path, append } of call.redirects)
      this.files(append || this.#reader.disk.isMissing(path) ? 'append' : 'overwrite', [path], { redirect: true })
    if (program === '') return
    const dryRun = onlyLooks(call)
    this.#add({
      kind: 'run',
      origin: call,
      script: call.script,
      program,
      args: call.args,
      dryRun,
      shown: true,
      git: undefined,
    })
    if (!dryRun) describe(call, this, this.#reader)
    if (!call.redirects.some(isFile)) return
    const redirected = filesIn(input).filter((path) => contentsOf(path) === input)
    markEmptied(this.#reader.effects.slice(from), false, redirected)
  }

  files(op: FileOperation, words: readonly string[], details: FileDetails = NO_DETAILS): void {
    const from = details.from === undefined ? undefined : this.#paths(details.from, details)[0]
    for (const word of words) for (const paths of this.#paths(word, details)) this.#addFile(op, paths, details, from)
  }

  /** The destination may be a file or a folder, so both readings count. */
  transfer(
    op: 'move' | 'copy' | 'link',
    sources: readonly string[],
    destination: string,
    details: TransferDetails = {},
  ): void {
    const recursive = details.recursive ?? op === 'move'
    const isFolder = !details.exact && (sources.length > 1 || /[/\\:]$/.test(destination))
    const keeps = details.keeps || this.#reader.disk.isMissing(destination)
    const host = details.hosts ? REMOTE_PATH.exec(destination)?.[1] : undefined
    for (const source of sources) {
      const inside = `${destination}${destination.endsWith(':') ? '' : '/'}${baseName(source)}`
      const landings = isFolder ? [inside] : details.exact ? [destination] : [destination, inside]
      const reworks = this.#reader.disk.isMadeFrom(source, destination)
      if (keeps) this.files('append', landings, { ...details, recursive: false })
      else this.files('overwrite', landings, { ...details, recursive: false, from: source, reworks })
      const [to, orInside] = landings.flatMap((landing) => this.#paths(landing, details))
      for (const paths of this.#paths(source, { ...details, recursive }))
        this.#addFile(op, paths, { recursive }, undefined, to, orInside)
      if (host !== undefined && !REMOTE_PATH.test(source)) this.upload([source], host, recursive)
    }
  }

  mayReplace(what: MayReplaceEffect['what'], word: string): void {
    for (const paths of this.#paths(word, {})) this.#add({ kind: 'may-replace', what, paths, ...this.#cause })
  }

  upload(words: readonly string[], host: string, recursive = false): void {
    for (const paths of words.flatMap((word) => this.#paths(word, { recursive })))
      this.#add({ kind: 'upload', paths, recursive, host: showMarks(host), ...this.#cause })
  }

  /** `files` are sent with it, and so are those whose text is in `body`. */
  request(method: string, url: string, body = '', files: readonly string[] = []): void {
    const host = /^(?:\w+:\/\/)?(?:[^/@]*@)?(\[[^\]]*\]|[^/:?#]*)/.exec(url)![1] || 'localhost'
    this.upload([...files, ...filesIn(body)], host, true)
    this.#add({
      kind: 'request',
      method: showMarks(method).toUpperCase(),
      host: showMarks(host),
      url: showMarks(url),
      body: showMarks(body),
      ...this.#cause,
    })
  }

  /** `file` is the word that names a database's file, or `:memory:`. */
  sql(text: string, file?: string): void {
    const database = file === undefined ? undefined : file === ':memory:' ? 'memory' : this.place(file)
    this.#add({
      kind: 'sql',
      inProgram: this.#cause.origin === this.#reader.parent,
      text: showMarks(this.#reader.withContents(text)),
      ...this.#cause,
      ...(database && { database }),
    })
  }

  signal(pid: string): void {
    const name = pid.startsWith(PROCESSES) ? showMarks(pid.slice(1).trim()) : undefined
    this.#add({ kind: 'signal', pid: name === undefined ? showMarks(pid) : '…', name, ...this.#cause })
  }

  /** Says which subcommand the run of git is that has just been reported. */
  gitCommand(command: GitCommand): void {
    Object.assign(this.#reader.effects.at(-1)!, { git: command })
  }

  git(operation: GitOperation, folder: string, gitDir?: string): void {
    this.#add({
      kind: 'git',
      ...operation,
      repository: this.place(folder),
      ...this.#cause,
      ...(gitDir !== undefined && { gitDir: this.place(gitDir) }),
    })
  }

  /** The one file or folder that a word names. */
  place(word: string): PathSet {
    return this.#paths(word || '.', {})[0] ?? { kind: 'unknown', path: '**', folder: '', machine: 'container' }
  }

  #paths(word: string, { hosts, recursive, except }: FileDetails): PathSet[] {
    if (word === '' || word === '-' || (word.startsWith('/dev/') && NO_FILE.test(word))) return []
    // Many sources can each land in one long destination, or share a long list of exceptions.
    this.#reader.budget.spend(((word.length + this.#where.cwd.length) >> 7) + (except?.length ?? 0))
    const remote = hosts ? REMOTE_PATH.exec(word) : null
    const plain = this.#reader.start.workspace
    return remote ? pathSetsOf(remote[2]!, onRemote(), plain) : pathSetsOf(word, this.#where, plain, recursive)
  }

  /** All file effects have the same fields, which keeps the rules that read them fast. */
  #addFile(
    op: FileOperation,
    paths: PathSet,
    details: FileDetails,
    from?: PathSet,
    to?: PathSet,
    orInside?: PathSet,
  ): void {
    const { recursive = false, redirect, thins, reworks } = details
    const { origin, script } = this.#cause
    const shown = op === 'read' ? details.shown === true : undefined
    const except = details.except?.length ? details.except.map(asGlob) : undefined
    this.#add({
      kind: 'file',
      op,
      paths,
      recursive,
      origin,
      script,
      shown,
      redirect,
      thins,
      reworks,
      except,
      from,
      to,
      orInside,
    })
  }

  #add(effect: Effect): void {
    if (++this.#count > MAX_EFFECTS) throw new LimitError(TOO_MUCH)
    this.#reader.effects.push(effect)
  }
}
