import type { FormParameter } from "../../api/schema";
import { Field } from "../../components/Field";

/** Values holds what the user has changed. Numbers are text, which keeps their digits. */
export type Values = Record<string, string | string[]>;

interface Props {
  parameter: FormParameter;
  values: Values;
  onChange: (values: Values) => void;
}

export function ParameterField({ parameter, values, onChange }: Props) {
  const { name, type, doc } = parameter;
  const choices = parameter.choices ?? (type === "bool" ? ["true", "false"] : undefined);
  const textOf = (value: string | string[] = "") => [value].flat().join("\n");
  const input = {
    defaultValue: textOf(values[name] ?? parameter.default),
    required: parameter.default === undefined,
    onChange: ({ target: { value: text } }: { target: { value: string } }) => {
      // A default is never sent back, because a secret in it was hidden on the way here.
      const others = Object.fromEntries(Object.entries(values).filter(([other]) => other !== name));
      onChange(text === textOf(parameter.default) ? others : { ...others, [name]: type === "list" ? text.split("\n").filter(Boolean) : text });
    },
  };
  return (
    <Field label={name} help={[input.required && "Required.", doc, type === "list" && "One item a line."].filter(Boolean).join(" ")}>
      {(control) => {
        if (type === "list") return <textarea {...control} {...input} rows={3} />;
        if (!choices) return <input {...control} {...input} type={type === "date" ? "date" : "text"} placeholder={type} spellCheck={false} />;
        return (
          <select {...control} {...input}>
            {input.required && <option value="">Choose…</option>}
            {choices.map((choice) => <option key={choice}>{choice}</option>)}
          </select>
        );
      }}
    </Field>
  );
}
