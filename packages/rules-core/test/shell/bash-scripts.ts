// Random bash scripts. They name only stubs and builtins, and write only below `$W`.
import * as fc from 'fast-check'

type Text = fc.Arbitrary<string>

/** Fills each `${…}` of a template from a generator. */
const make = (pieces: TemplateStringsArray, ...parts: Text[]): Text =>
  fc.tuple(...parts).map((values) => pieces.map((piece, at) => piece + (values[at] ?? '')).join(''))
const pick = (...texts: string[]): Text => fc.constantFrom(...texts)
const some = (part: Text, separator: string, maxLength: number): Text =>
  fc.array(part, { minLength: 1, maxLength }).map((parts) => parts.join(separator))

const name = pick('a', 'b', 'c')
const literal = pick(
  'x',
  'yy',
  'one/two',
  'k.tar.gz',
  '1',
  '2',
  "''",
  "'s t'",
  'u,v',
  'm:n',
  "',w,,'",
  "' e '",
  '-o',
  '-v',
  '..',
)
const folder = pick('here', 'here/deep', 'gone', 'made', '..', '"$W"', '"$W/made"', '"$a"', '$b', '"$OLDPWD"')
const file = pick('"$W/f1"', '"$W/f2"')
const operation = pick(
  ...':-x -x :+y +y :=z %/* %%.* #*/ ##*. /x/z //,/: /#x/z /%y/z :1 :0:1 ^ ^^ ,,'.split(' '),
  ': -1',
  ':-$b',
  ':-"s t"',
  ':+"$b"',
  '%$b',
)
const reference = fc.oneof(
  make`$${name}`,
  make`$${name}`,
  make`\${${name}${operation}}`,
  pick('$1', '$2', '$@', '$*', '$#', '${1:-x}', '${@:2}', '${@: -1}', '$PWD', '$OLDPWD', '$?', '$((1 + 1))'),
  make`\${l${pick('[@]', '[*]', '[0]', '[1]', '[-1]', '[2]', '', '[@]:1', '[@]:1:1', '[@]%x', '[@]/#/-')}}`,
)
const filter = pick(
  'sed s/x/z/',
  'sed -n 1p',
  'tr , :',
  "tr , '\\n'",
  'tr -d x',
  'tr a-z A-Z',
  'cut -d, -f2',
  'cut -c1',
  'head -1',
  'tail -n 1',
  'sort',
  'sort -r',
  'sort -u',
  'sort -r | head -1',
  'grep x',
  'grep -v x',
  'cat',
)

/** With an empty `IFS`, bash joins the words of `${l[@]%x}` and may leak its own escape bytes into them. */
const avoidBashBug = (code: string): string =>
  /IFS=(?![,$]| read)/.test(code) ? code.replace(/\[@\](?:%x|\/#\/-)/g, '[@]') : code

export const script: Text = fc
  .letrec<Record<'word' | 'output' | 'test' | 'simple' | 'statement' | 'list' | 'script', string>>((tie) => {
    const word = tie('word')
    const words = some(word, ' ', 3)
    const test = tie('test')
    const list = tie('list')
    const call = make`${pick('p', 'q')} ${words}`
    const nested = { maxDepth: 3, depthIdentifier: 'blocks', depthSize: 'small' } as const
    const quoted = (text: Text): Text => text.map((code) => `'${code.replaceAll("'", "'\\''")}'`)
    return {
      word: fc.oneof(
        { maxDepth: 2, depthSize: 'small' },
        literal,
        reference,
        make`"${reference}"`,
        make`"${reference}"`,
        make`${literal}${reference}`,
        make`"${reference}/${reference}"`,
        make`{x,y}${literal}`,
        make`$(${tie('output')})`,
        make`"$(${tie('output')})"`,
      ),
      output: fc.oneof(
        make`echo . ${words}`,
        make`printf '%s\\n' ${words}`,
        make`printf '%s\\n' ${words} | ${filter}`,
        make`printf '%s\\n' ${some(literal, ' ', 3)} | grep ${pick('x', '-v x')}`,
        make`cd ${folder} && pwd`,
        make`p && printf %s ${word} || printf %s ${word}`,
        make`${pick('dirname', 'basename')} -- "${reference}"`,
        make`cat ${file}`,
      ),
      test: fc.oneof(
        call,
        make`! ${call}`,
        make`cd ${folder}`,
        make`[ ${pick('-n', '-z', '-d', '! -d', '')} ${word} ]`,
        make`[ ${word} ${pick('=', '!=', '-gt', '-eq')} ${word} ]`,
        make`[[ ${word} ${pick('==', '!=')} ${pick('x', 'x*', '"x*"', '$b', "''", '*/*')} ]]`,
        make`[[ -n ${word} ${pick('&&', '||')} ! -z ${word} ]]`,
        make`${name}=$(${tie('output')})`,
      ),
      simple: fc.oneof(
        { weight: 6, arbitrary: call },
        { weight: 4, arbitrary: make`${name}${pick('=', '=', '+=')}${word}` },
        make`${pick('export', 'local', 'declare')} ${name}=${fc.oneof(literal, reference)}`,
        make`${pick('cd', 'pushd')} ${folder}`,
        make`l${pick('=', '+=')}(${words})`,
        make`l[${pick('0', '1', '4')}]=${word}`,
        make`unset 'l[${pick('0', '1')}]'`,
        make`m[${pick('0', '4', '$((0))')}]=${word}; p "\${m[${pick('0', '4')}]:-x}"`,
        make`set -- ${words}`,
        make`${pick('', 'IFS=, ', 'IFS= ')}read -r ${pick('a', 'a b', 'b c a', '-a l')} <<< "${reference}"`,
        make`${pick('f', 'g', 'a=z f')} ${words}`,
        make`printf '%s\\n' ${words} ${pick('>', '>>')} ${file}`,
        make`${tie('output')} | xargs ${pick('', '-n1', '-n 2', '-d,', '-I{}')} p {}`,
        make`printf -v ${name} '%s-' ${words}`,
        pick('shift', 'shift 2', 'break', 'continue', 'break 2', 'return', 'return 1', 'exit', 'cd -', 'popd'),
        pick('IFS=,', "IFS=$'\\n'", 'IFS=', 'unset IFS', 'unset a', 'set -e', 'set +e', 'set -u'),
        pick('mkdir -p "$W/made"', 'mkdir "$W/made"', '(( a++ ))', 'let b=3', 'read -r c', 'true', 'false'),
        pick(`trap 'q trap $a' EXIT`, 'mapfile -t l < "$W/f1"', '. "$W/here/library"'),
      ),
      statement: fc.oneof(
        nested,
        { weight: 12, arbitrary: tie('simple') },
        { weight: 3, arbitrary: make`${test} ${pick('&&', '||')} ${tie('simple')}` },
        make`${test} && ${tie('simple')} || ${tie('simple')}`,
        make`if ${test}; then ${list}; fi`,
        make`if ${test}; then ${list}; elif ${test}; then ${list}; else ${list}; fi`,
        make`for ${name} in ${words}; do ${list}; done`,
        make`while p; do ${list}; done`,
        make`while [ $# -gt 0 ] && p; do ${list}; shift; done`,
        make`while read -r ${name} && p; do ${list}; done < <(${tie('output')})`,
        make`${tie('output')} | while read -r ${name}; do ${list}; done`,
        make`case ${word} in x|-o) ${list}${pick(';;', ';&', ';;&')} ${pick('*', 'y*', "''")}) ${list};; esac`,
        make`( ${list} )`,
        make`{ ${list}; } ${pick('', '| cat', '> "$W/f2"')}`,
        make`eval ${quoted(list)}`,
        make`bash -c ${quoted(list)} name ${words}`,
      ),
      list: some(tie('statement'), '; ', 3),
      script: make`a=${literal} b=${literal} c=${literal}; l=(${literal} ${literal}); set -- ${some(literal, ' ', 4)}
g() { ${list.map((body) => body.replace(/\b[fg] /g, 'p '))}; }
f() { ${list.map((body) => body.replace(/\bf /g, 'g '))}; }
${some(tie('statement'), '\n', 6)}
q end "$a" "$b" "$c" "\${l[@]}"`,
    }
  })
  .script.map(avoidBashBug)
