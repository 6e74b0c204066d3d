// The parts of DSH's web client that the views use. DSH supplies them at run time.
declare module '@deepseek-ai/dsh-client-ui-primitives' {
  import type { ButtonHTMLAttributes, FC, ReactNode } from 'react'

  export const Button: FC<
    ButtonHTMLAttributes<HTMLButtonElement> & { variant?: 'primary' | 'outline' | 'ghost'; size?: 'sm' | 'md' }
  >
  export const Menu: FC<{
    open: boolean
    anchor: ReactNode
    items: { id: string; label: string }[]
    selectedId: string
    onSelect(id: string): void
    onClose(): void
    align?: 'start' | 'end'
    portal?: boolean
  }>
  export const SegmentedTabs: FC<{
    label: string
    items: { value: string; label: string; id: string; panelId: string }[]
    value: string
    onChange(value: string): void
    className?: string
  }>
  export const StateDot: FC<{ state: 'done' | 'warning' | 'error' | 'idle' }>
  export const Switch: FC<{ label: string; checked: boolean; disabled?: boolean; onChange(checked: boolean): void }>
  export type Tone = 'outline' | 'neutral' | 'success' | 'info' | 'warning' | 'danger'
  export const Tag: FC<{ tone: Tone; children: ReactNode }>

  type Icon = FC<{ size?: number; className?: string }>
  export const IconArchiveOutlineRegular: Icon
  export const IconCheckCircleOutlineRegular: Icon
  export const IconChevronDownOutlineRegular: Icon
  export const IconCloseOutlineRegular: Icon
  export const IconInfoOutlineRegular: Icon
  export const IconShieldOutlineRegular: Icon
  export const IconWarningTriangleOutlineRegular: Icon
}
