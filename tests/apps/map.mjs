// A Leaflet map without tiles. `state` is what the application holds.

import 'leaflet/dist/leaflet.css';
import { map } from 'leaflet';

const box = document.body.appendChild(document.createElement('div'));
box.style.cssText = 'width: 800px; height: 500px';
box.ariaLabel = 'Depots';
Object.assign(window, { state: map(box).setView([47.37, 8.54], 10) });
