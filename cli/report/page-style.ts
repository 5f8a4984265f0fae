export const REPORT_STYLE = `
:root { --page: #f5f6f8; --card: #fff; --ink: #1b2230; --soft: #5b6577; --line: #e1e5ec; --data: #2f62d9; --stop: #c2410c; color-scheme: light dark }
@media (prefers-color-scheme: dark) {
  :root { --page: #11141a; --card: #1a1f28; --ink: #e7eaf0; --soft: #9aa4b5; --line: #2c3340; --data: #7aa2ff; --stop: #fb923c }
}
* { box-sizing: border-box }
body { max-width: 1180px; margin: auto; padding: 24px; background: var(--page); color: var(--ink); font: 14px/1.45 system-ui, sans-serif }
h1 { margin: 0; font-size: 24px }
h2 { margin: 0 0 12px; font-size: 15px }
header p, dt, th, .scale, .dates { color: var(--soft) }
header p { margin: 2px 0 18px; overflow-wrap: anywhere }
dl, main { display: grid; gap: 14px; margin: 0 0 14px }
dl { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)) }
main { grid-template-columns: repeat(auto-fit, minmax(min(460px, 100%), 1fr)) }
dl div, section, .note { min-width: 0; padding: 14px 16px; background: var(--card); border: 1px solid var(--line); border-radius: 8px }
dd { margin: 0; font-size: 21px; font-weight: 600 }
.note { border-left: 4px solid var(--stop) }
.wide { grid-column: 1 / -1 }
.chart { display: grid; grid-template: 150px auto / auto 1fr; gap: 6px 10px; font-size: 12px }
.scale, .dates { display: flex; justify-content: space-between }
.scale { flex-direction: column; margin: -8px 0; text-align: right }
.dates { grid-column: 2 }
.columns { display: flex; align-items: end; gap: 2px; border: solid var(--line); border-width: 1px 0;
  background: linear-gradient(var(--line), var(--line)) center / 100% 1px no-repeat }
.columns i { flex: 1; background: var(--data); border-radius: 2px 2px 0 0 }
.scroll { max-height: 400px; overflow: auto }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th { position: sticky; top: 0; background: var(--card); font-weight: 500; text-align: left }
th, td { padding: 6px 14px 6px 0; white-space: nowrap }
td { border-top: 1px solid var(--line) }
td:has(.bar) { width: 55%; white-space: normal; overflow-wrap: anywhere }
.figure { text-align: right }
.bar { height: 5px; margin-top: 4px; background: var(--line); border-radius: 3px }
.bar i { display: block; height: 100%; background: var(--data); border-radius: 3px }
.stop i { background: var(--stop) }
`
