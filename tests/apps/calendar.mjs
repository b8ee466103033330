// A week of FullCalendar with one event that can be moved. `state` is what the application holds.

import 'fullcalendar/skeleton.css';
import 'fullcalendar/themes/classic/theme.css';
import 'fullcalendar/themes/classic/palette.css';
import { Calendar } from 'fullcalendar';
import interaction from 'fullcalendar/interaction';
import classic from 'fullcalendar/themes/classic';
import timeGrid from 'fullcalendar/timegrid';

const state = new Calendar(document.body.appendChild(document.createElement('div')), {
  plugins: [timeGrid, interaction, classic],
  initialView: 'timeGridWeek',
  initialDate: '2027-03-15',
  timeZone: 'UTC',
  slotMinTime: '08:00',
  slotMaxTime: '18:00',
  height: 'auto',
  editable: true,
  events: [{ id: 'review', title: 'Review', start: '2027-03-15T09:00:00', end: '2027-03-15T09:30:00' }],
});
state.render();
Object.assign(window, { state });
