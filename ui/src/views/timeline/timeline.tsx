// The timeline view.
import { categoryItems, Legend } from "../../widgets/legend";

export function Timeline() {
  return <Legend items={categoryItems} />;
}
