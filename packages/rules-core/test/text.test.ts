import { expect, test } from 'vitest'
import { oneLine } from '../src/index.ts'

test('text cannot start a line, move the cursor or reorder itself', () => {
  expect(oneLine('a\nb\r\u001b[1m\u202e\u2028 é中')).toBe('a\\nb\\u{d}\\u{1b}[1m\\u{202e}\\u{2028} é中')
  expect(oneLine('abcdef', 3)).toBe('ab…')
})
