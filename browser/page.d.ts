// The modules that dsh's page lends to a script, as far as we use them. None of them is bundled.

declare module 'react' {
  export type ReactNode = object | string | number | boolean | null | undefined
  export function useState<Value>(initial: Value): [Value, (value: Value) => void]
  export function useRef<Value>(initial: Value): { current: Value }
  export function useEffect(effect: () => (() => void) | undefined, dependencies: unknown[]): void
  export function useSyncExternalStore<Value>(subscribe: (notify: () => void) => () => void, read: () => Value): Value
}

declare module 'react/jsx-runtime' {
  import type { ReactNode } from 'react'

  /** There is no way to set HTML here, so text from a call stays text. */
  interface Attributes {
    key?: string | number
    children?: ReactNode
    className?: string
    role?: string
    title?: string
    type?: string
    tabIndex?: number
    ref?: { current: HTMLElement | null }
    style?: Record<string, string>
    onClick?(): void
    onSubmit?(event: { preventDefault(): void; currentTarget: HTMLFormElement }): void
  }

  export namespace JSX {
    type Element = ReactNode
    type IntrinsicElements = Record<keyof HTMLElementTagNameMap, Attributes>
    interface IntrinsicAttributes {
      key?: string | number
    }
    interface ElementChildrenAttribute {
      children: unknown
    }
  }
}

declare module '@deepseek-ai/dsh-client-ui-primitives' {
  import type { ReactNode } from 'react'

  type Component<Props> = (props: Props & { children?: ReactNode; className?: string }) => ReactNode

  /** It holds the focus, closes on Escape and gives the focus back. */
  export const Modal: Component<{ open: boolean; title: string; closeLabel: string; onClose(): void }>
  export const Button: Component<{ variant: 'primary' | 'outline'; size?: 'sm'; type?: 'submit'; onClick?(): void }>
  export const Input: Component<{ name: string; defaultValue: string; inputMode: 'decimal'; required: true }>
  export const Tag: Component<{ tone: 'neutral' | 'danger' }>
}

declare module '*.css' {
  const text: string
  export default text
}
