// Where the mesh is seen from. The names are those of the picture's parameters.

export interface Camera {
  yaw: number;
  pitch: number;
  zoom: number;
  pan_x: number;
  pan_y: number;
}

export const homeCamera: Camera = { yaw: -32, pitch: 28, zoom: 1, pan_x: 0, pan_y: 0 };

const clamp = (value: number, low: number, high: number) => Math.min(high, Math.max(low, value));

export function parseCamera(text = ""): Camera {
  const values = text.split("_").map(Number);
  if (values.length !== 5 || !values.every(Number.isFinite)) return homeCamera;
  const [yaw, pitch, zoom, pan_x, pan_y] = values;
  return { yaw, pitch, zoom, pan_x, pan_y };
}

export function formatCamera({ yaw, pitch, zoom, pan_x, pan_y }: Camera): string {
  return [yaw, pitch, zoom, pan_x, pan_y].map((value) => Number(value.toFixed(4))).join("_");
}

// Distances below are in heights of the picture, rightwards and downwards.

export function turned(camera: Camera, right: number, down: number): Camera {
  return {
    ...camera,
    yaw: (camera.yaw - 180 * right) % 360,
    pitch: clamp(camera.pitch + 180 * down, -90, 90),
  };
}

export function panned(camera: Camera, right: number, down: number): Camera {
  return { ...camera, pan_x: camera.pan_x + right, pan_y: camera.pan_y + down };
}

/** Keeps still the point that lies so far from the picture's middle. */
export function zoomed(camera: Camera, factor: number, right: number, down: number): Camera {
  const zoom = clamp(camera.zoom * factor, 0.5, 2000);
  const growth = zoom / camera.zoom - 1;
  return panned({ ...camera, zoom }, (camera.pan_x - right) * growth, (camera.pan_y - down) * growth);
}
