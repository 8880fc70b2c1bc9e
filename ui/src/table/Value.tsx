/** isNumeric reports whether a column's type is a number's. */
export const isNumeric = (type: string) => /^(int|float|decimal)/.test(type);

/** Value shows a cell exactly as the server wrote it. A null and an empty text look unlike any text. */
export function Value({ text }: { text: string | null | undefined }) {
  if (text === "") return <i className="quiet">empty</i>;
  return text ?? <i className="quiet">null</i>;
}
