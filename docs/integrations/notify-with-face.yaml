blueprint:
  name: facelearn, notify with the face
  description: Tells a phone who is at a camera, with their face.
  domain: automation
  input:
    face_event:
      name: The camera's Face
      selector:
        entity:
          filter: { domain: event, integration: mqtt }
    face_image:
      name: The camera's Last face
      selector:
        entity:
          filter: { domain: image, integration: mqtt }
    notify_action:
      name: The phone's action
      description: Such as notify.mobile_app_pixel.
      selector:
        text:
    kinds:
      name: Tell of
      default: [recognized, unknown]
      selector:
        select:
          multiple: true
          options:
            - { label: People who are enrolled, value: recognized }
            - { label: People who get no name, value: unknown }

mode: queued
variables:
  kinds: !input kinds
  face_image: !input face_image
triggers:
  - trigger: state
    entity_id: !input face_event
    not_from: unavailable
conditions:
  # A camera that is deleted fires the trigger with no state, and one that is renamed with the same time.
  - >-
    {{ trigger.to_state != None and trigger.from_state != None
       and trigger.to_state.state not in ('unavailable', trigger.from_state.state)
       and trigger.to_state.attributes.get('event_type') in kinds }}
actions:
  - variables:
      visit: "{{ dict(trigger.to_state.attributes) | to_json | from_json }}"
  - action: !input notify_action
    data:
      message: >-
        {% if visit.person %}{{ visit.person.name }}
        {%- elif visit.candidates %}Perhaps {{ visit.candidates | map(attribute='name') | join(' or ') }}
        {%- elif visit.reason == 'stranger' %}A stranger
        {%- else %}Somebody{% endif %} is at {{ visit.camera_name }}.
      data:
        image: "/api/image_proxy/{{ face_image }}"
        # A name that comes later replaces the notice of a stranger.
        tag: "{{ visit.id }}"
