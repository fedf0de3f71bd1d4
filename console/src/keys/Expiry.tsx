import { Badge, When } from "../ui/values";

export function Expiry({ time }: { time?: Date }) {
  return (
    time && (
      <Badge tone="warn">
        <span>
          Expires <When time={time} />
        </span>
      </Badge>
    )
  );
}
