import { Button, IconChevronDownOutlineRegular, Switch } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect, useId, useState, type FormEvent, type ReactNode } from 'react'
import type { Field, Mistake, Words } from '../../screen/api.ts'
import { ask, useAction, useAnswer } from '../host.ts'
import { Chooser, Failure, Said } from '../parts.tsx'
import { useSay } from '../shell.tsx'
import { titleOf } from './titles.ts'

const SAVED = { en: 'Saved, and in force.', zh: '已保存并生效。' }
const NOT_SAVED = { en: 'Nothing was saved. Correct the marked field.', zh: '未保存任何内容，请修改标出的字段。' }
const COMPUTED = { en: 'An expression in the patch file sets this.', zh: '此项由补丁文件中的表达式决定。' }

interface SettingProps {
  readonly field: Field
  readonly text: string
  readonly disabled: boolean
  readonly mistake: Words | undefined
  readonly onEdit: (text: string) => void
}

function Setting({ field, text, disabled, mistake, onEdit }: SettingProps): ReactNode {
  const say = useSay()
  const id = useId()
  const { kind } = field
  const label = say(field.label)
  const { example } = field
  const placeholder =
    example && say({ en: 'For example:', zh: '例如：' }) + (example.includes('\n') ? '\n' : ' ') + example
  // Save is at the foot of a long form, so a mistake brings its field into view.
  useEffect(() => {
    if (mistake) document.getElementById(id)?.focus()
  }, [mistake, id])
  const typed = {
    id,
    disabled,
    className: 'gates-input',
    value: text,
    placeholder,
    spellCheck: false,
    autoCapitalize: 'off',
    'aria-invalid': mistake !== undefined,
    'aria-describedby': `${id}-help ${id}-mistake`,
    onChange: (event: { target: { value: string } }) => onEdit(event.target.value),
  }
  const choices = field.choices.map((choice) => ({ id: choice.text, label: say(choice.label) }))
  return (
    <div className="gates-field" data-key={field.key}>
      <div className="gates-field-head">
        <div className="gates-field-name">
          <label htmlFor={id}>{label}</label> <code className="gates-rule">{field.key}</code>
          {text !== field.defaultText && !disabled && (
            <button type="button" className="gates-reset" onClick={() => onEdit(field.defaultText)}>
              {say({ en: 'Reset', zh: '恢复默认' })}
            </button>
          )}
          <p id={`${id}-help`} className="gates-note">
            {say(field.computed ? COMPUTED : field.help)}
          </p>
        </div>
        <div className="gates-buttons">
          {kind === 'switch' && (
            <Switch {...{ label, disabled }} checked={text === 'true'} onChange={(on) => onEdit(String(on))} />
          )}
          {kind === 'choice' && <Chooser {...{ label, disabled }} items={choices} chosen={text} onChoose={onEdit} />}
          {kind === 'number' && <input {...typed} inputMode="numeric" />}
        </div>
      </div>
      {kind === 'text' && <input {...typed} />}
      {(kind === 'lines' || kind === 'yaml') && <textarea {...typed} rows={(text || placeholder).split('\n').length} />}
      <div id={`${id}-mistake`}>
        <Said outcome={mistake && { failed: true, says: mistake }} />
      </div>
    </div>
  )
}

/** One gate's settings. Only the fields that were edited are sent, so a change made elsewhere meanwhile is kept. */
function GateForm({ gate }: { gate: string }): ReactNode {
  const say = useSay()
  const action = useAction()
  const form = useAnswer('form', { gate })
  const [edits, setEdits] = useState<Record<string, string>>({})
  const [mistake, setMistake] = useState<Mistake>()
  if (!form.answer) return <Failure of={form} />
  const { fields, locked } = form.answer
  const edited = fields.some(({ key, text }) => (edits[key] ?? text) !== text)

  function edit(key: string, text: string): void {
    setEdits({ ...edits, [key]: text })
    if (mistake?.key === key || !mistake?.key) setMistake(undefined)
    action.clear()
  }

  function save(event: FormEvent): void {
    event.preventDefault()
    action.run(async () => {
      const saved = await ask('save', { gate, edits })
      setMistake(saved.mistake)
      if (saved.mistake) return
      // Whatever was typed during the save stays.
      setEdits((now) => Object.fromEntries(Object.entries(now).filter(([key, text]) => edits[key] !== text)))
      return SAVED
    })
  }

  return (
    <form className="gates-form" onSubmit={save}>
      {locked && <p className="gates-callout">{say(locked)}</p>}
      {fields.map((field) => (
        <Setting
          key={field.key}
          field={field}
          text={edits[field.key] ?? field.text}
          disabled={locked !== undefined || field.computed}
          mistake={mistake?.key === field.key ? mistake.says : undefined}
          onEdit={(text) => edit(field.key, text)}
        />
      ))}
      {!locked && (
        <div className="gates-form-foot">
          <Button type="submit" variant="primary" size="sm" disabled={!edited || action.busy}>
            {say({ en: 'Save', zh: '保存' })}
          </Button>
          <Said outcome={mistake ? { failed: true, says: mistake.key ? NOT_SAVED : mistake.says } : action.outcome} />
        </div>
      )}
    </form>
  )
}

export function Settings({ gate, unfolded }: { gate: string; unfolded: boolean }): ReactNode {
  // A form is fetched when it is first unfolded, and then keeps its edits.
  const [wanted, setWanted] = useState(unfolded)
  return (
    <details className="gates-gate" open={unfolded} onToggle={() => setWanted(true)}>
      <summary>
        {useSay()(titleOf(gate))}
        <IconChevronDownOutlineRegular size={14} className="gates-chevron" />
      </summary>
      {wanted && <GateForm gate={gate} />}
    </details>
  )
}
