import { useSearchParams } from "react-router";

/** useQueryString keeps a view's choices in its URL. A change names some of them; an empty value removes one. */
export function useQueryString() {
  const [search, setSearch] = useSearchParams();
  const change = (changes: Record<string, string | number>) => {
    const next = new URLSearchParams(search);
    for (const [name, value] of Object.entries(changes)) {
      if (value === "") next.delete(name);
      else next.set(name, String(value));
    }
    setSearch(next, { preventScrollReset: true });
  };
  return [(name: string) => search.get(name) ?? "", change] as const;
}

/** wholeNumber reads a position from a URL, where anything may be typed. */
export const wholeNumber = (text: string) => (/^\d{1,15}$/.test(text) ? Number(text) : undefined);
